/** The {@code oriel} command. No rank loads this package, or picocli. */
@NullMarked
package io.oriel.runtime.cli;

import org.jspecify.annotations.NullMarked;
