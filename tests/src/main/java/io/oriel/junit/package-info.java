/** Tests that run in several ranks: start at {@link io.oriel.junit.MpiTest}. */
@NullMarked
package io.oriel.junit;

import org.jspecify.annotations.NullMarked;
