/**
 * The interface between the messaging core and the transports that move bytes. Only Oriel's own modules see it, so it
 * may change in any release.
 *
 * <p>Peers are named by world rank. Memory is given by address, and the caller has checked every range.
 */
@NullMarked
package io.oriel.transport;

import org.jspecify.annotations.NullMarked;
