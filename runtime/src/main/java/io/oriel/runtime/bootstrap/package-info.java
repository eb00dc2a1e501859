/** The clients of PMI-1 and PMIx, the protocols between a rank and the launcher that started it. */
@NullMarked
package io.oriel.runtime.bootstrap;

import org.jspecify.annotations.NullMarked;
