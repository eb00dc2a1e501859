package io.oriel.tests.window;

import io.oriel.junit.Setup;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The routes within a node. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.ANNOTATION_TYPE})
@Setup(name = "sm")
@Setup(
        name = "sm without cross-memory copy",
        beforeJoin = NoCrossMemoryCopy.class,
        onlyRanks = {2, 3})
@interface OnOneNode {}
