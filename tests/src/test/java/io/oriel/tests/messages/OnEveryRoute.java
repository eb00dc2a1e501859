package io.oriel.tests.messages;

import io.oriel.junit.Setup;
import io.oriel.tests.window.NoCrossMemoryCopy;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a test on each way in which long messages can travel. */
@Retention(RetentionPolicy.RUNTIME)
@Setup(name = "sm")
@Setup(name = "copy forbidden", beforeJoin = NoCrossMemoryCopy.class)
@Setup(name = "delayed", environment = "ORIEL_TRANSPORT=delayed")
@interface OnEveryRoute {}
