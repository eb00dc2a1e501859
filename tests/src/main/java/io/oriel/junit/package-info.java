/** Runs JUnit tests in several ranks. A test starts with {@link io.oriel.junit.MpiTest}. */
@NullMarked
package io.oriel.junit;

import org.jspecify.annotations.NullMarked;
