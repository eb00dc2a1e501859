package io.oriel.cluster;

import io.oriel.junit.Setup;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a suite with its even ranks on one host and its odd ranks on another, over each fabric. */
@Retention(RetentionPolicy.RUNTIME)
@Setup(name = "two hosts, auto", hosts = 2, environment = "ORIEL_TRANSPORT=auto")
@Setup(name = "two hosts, ucx", hosts = 2, environment = "ORIEL_TRANSPORT=ucx")
public @interface OnTwoHosts {}
