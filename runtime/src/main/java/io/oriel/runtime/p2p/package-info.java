/**
 * Messages between ranks, on the backends' small messages and transfers. {@link Messages} checks a call, {@link Exchange}
 * runs the protocol that {@link Frame} describes, and {@link Send} and {@link Receive} are its two ends.
 */
@NullMarked
package io.oriel.runtime.p2p;

import org.jspecify.annotations.NullMarked;
