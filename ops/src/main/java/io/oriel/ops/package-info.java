/** The operations that accumulates and reductions apply. */
@NullMarked
package io.oriel.ops;

import org.jspecify.annotations.NullMarked;
