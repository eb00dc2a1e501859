package io.oriel.tests.window;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The setups on which the window suites run. The suites rely only on what MPI promises, so any transport belongs here. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Setup(name = "sm")
@Setup(name = "sm without cross-memory copy", beforeJoin = NoCrossMemoryCopy.class)
@interface OnEveryTransport {}
