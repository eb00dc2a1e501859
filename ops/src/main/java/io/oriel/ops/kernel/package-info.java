/** The table of operations and types, and the scalar, vector and atomic kernels that apply it to native memory. */
@NullMarked
package io.oriel.ops.kernel;

import org.jspecify.annotations.NullMarked;
