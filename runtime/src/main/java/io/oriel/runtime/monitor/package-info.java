/** Where module {@code metrics} hooks into a job, if the environment asks for it. */
@NullMarked
package io.oriel.runtime.monitor;

import org.jspecify.annotations.NullMarked;
