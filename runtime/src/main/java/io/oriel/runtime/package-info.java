/** Jobs, communicators, messages and collectives. A program starts with {@link io.oriel.runtime.Job}. */
@NullMarked
package io.oriel.runtime;

import org.jspecify.annotations.NullMarked;
