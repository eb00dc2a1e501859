/** Jobs, communicators, messages and collectives. Start at {@link io.oriel.runtime.Job}. */
@NullMarked
package io.oriel.runtime;

import org.jspecify.annotations.NullMarked;
