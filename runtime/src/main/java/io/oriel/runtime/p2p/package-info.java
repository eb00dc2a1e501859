/**
 * Point-to-point messages, which are built on the transports' small messages and reads. {@link PointToPoint} checks a
 * call. {@link PointToPointEngine} runs the protocol that {@link FrameFormat} describes, and {@link SendRequest} and
 * {@link RecvRequest} are its two ends.
 */
@NullMarked
package io.oriel.runtime.p2p;

import org.jspecify.annotations.NullMarked;
