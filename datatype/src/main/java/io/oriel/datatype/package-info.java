/** Datatypes: which bytes of a buffer a transfer touches, in what order, and what they hold. */
@NullMarked
package io.oriel.datatype;

import org.jspecify.annotations.NullMarked;
