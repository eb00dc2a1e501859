/** The interface through which module {@code metrics} attaches to a job, if a setting asks for it. */
@NullMarked
package io.oriel.runtime.monitor;

import org.jspecify.annotations.NullMarked;
