package io.oriel.tests.window;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The setups on which the window suites run. The suites rely only on what MPI promises, so any transport belongs here. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@OnOneNode
@Setup(name = "ofi", environment = "ORIEL_TRANSPORT=ofi", onlyRanks = 2)
@Setup(
        name = "ucx",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"},
        onlyRanks = 2)
@Setup(name = "two hosts, auto", hosts = 2, environment = "ORIEL_TRANSPORT=auto", onlyRanks = 3)
@interface OnEveryTransport {}
