/** Oriel's meters, for any Micrometer registry. */
@NullMarked
package io.oriel.metrics;

import org.jspecify.annotations.NullMarked;
