package io.oriel.tests.messages;

import io.oriel.junit.Setup;
import io.oriel.tests.window.OnEveryTransport;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a test on each way in which long messages can travel. */
@Retention(RetentionPolicy.RUNTIME)
@OnEveryTransport
@Setup(
        name = "delayed",
        environment = "ORIEL_TRANSPORT=delayed",
        jvmOptions = OnEveryTransport.QUICK_JIT,
        onlyRanks = {2, 3})
@interface OnEveryRoute {}
