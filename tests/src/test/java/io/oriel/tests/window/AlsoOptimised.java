package io.oriel.tests.window;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Runs a test on every transport, and again on each fabric with the optimising compiler and the vector kernels on. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@OnEveryTransport
@Setup(
        name = "ofi, optimised",
        environment = "ORIEL_TRANSPORT=ofi",
        jvmOptions = AllocationTest.COMPILE_EARLY,
        onlyRanks = 2)
@Setup(
        name = "ucx, optimised",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"},
        jvmOptions = AllocationTest.COMPILE_EARLY,
        onlyRanks = 2)
@interface AlsoOptimised {}
