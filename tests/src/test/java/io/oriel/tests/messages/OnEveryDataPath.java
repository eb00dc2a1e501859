package io.oriel.tests.messages;

import static io.oriel.tests.window.OnEveryTransport.QUICK_JIT;

import io.oriel.junit.Setup;
import io.oriel.tests.window.NoCrossMemoryCopy;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a test on each way in which long messages can travel. */
@Retention(RetentionPolicy.RUNTIME)
@Setup(name = "sm")
@Setup(name = "sm-no-copy", beforeJoin = NoCrossMemoryCopy.class, jvmOptions = QUICK_JIT)
@Setup(name = "delayed", environment = "ORIEL_TRANSPORT=delayed", jvmOptions = QUICK_JIT)
@interface OnEveryDataPath {}
