/** The {@code oriel} command. No rank loads this package, or picocli. */
@NullMarked
package io.oriel.launcher.cli;

import org.jspecify.annotations.NullMarked;
