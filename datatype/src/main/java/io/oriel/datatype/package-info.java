/** Datatypes, which describe the bytes of a buffer that a transfer touches, their order, and what they hold. */
@NullMarked
package io.oriel.datatype;

import org.jspecify.annotations.NullMarked;
