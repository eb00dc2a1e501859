/** Starts a job's processes on this machine, forwards their output, and ends them. */
@NullMarked
package io.oriel.launcher;

import org.jspecify.annotations.NullMarked;
