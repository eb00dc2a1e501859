package io.oriel.tests.window;

import static io.oriel.tests.window.OnEveryTransport.QUICK_JIT;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Runs a test in each atomicity mode that no software transport chooses by itself. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Setup(
        name = "sm, emulated at the origin",
        environment = "ORIEL_WINDOW_INFO=oriel_emulation=origin",
        jvmOptions = QUICK_JIT,
        onlyRanks = 3)
@Setup(
        name = "two hosts, NIC atomics, emulated at the origin",
        hosts = 2,
        environment = {"ORIEL_TRANSPORT=auto", "ORIEL_WINDOW_INFO=oriel_integer_atomics=nic;oriel_emulation=origin"},
        jvmOptions = QUICK_JIT,
        onlyRanks = 3)
@Setup(
        name = "ucx, NIC atomics",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self", "ORIEL_WINDOW_INFO=oriel_integer_atomics=nic"},
        jvmOptions = QUICK_JIT,
        onlyRanks = 2)
@Setup(
        name = "two hosts, sockets, CPU atomics",
        hosts = 2,
        environment = {"ORIEL_TRANSPORT=auto", "FI_PROVIDER=sockets", "ORIEL_WINDOW_INFO=oriel_integer_atomics=cpu"},
        jvmOptions = QUICK_JIT,
        onlyRanks = 2)
@interface InEveryAtomicityMode {}
