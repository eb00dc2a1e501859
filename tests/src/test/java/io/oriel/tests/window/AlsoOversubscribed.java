package io.oriel.tests.window;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Runs a test on every transport, and also with eight ranks, which is more than a small machine has cores. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@OnEveryTransport
@Setup(name = "sm, oversubscribed", jvmOptions = OnEveryTransport.QUICK_JIT, onlyRanks = 8)
public @interface AlsoOversubscribed {}
