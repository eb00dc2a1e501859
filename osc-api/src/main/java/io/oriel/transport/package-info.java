/**
 * What moves a window's bytes. Only Oriel's own modules see it, so it may change in any release.
 *
 * <p>A <em>process</em> here is a rank of the engine's host. Memory is given by raw address, and the engine has checked
 * every range.
 */
@NullMarked
package io.oriel.transport;

import org.jspecify.annotations.NullMarked;
