/**
 * What lies below windows: the {@link io.oriel.spi.Host} that starts an {@link io.oriel.spi.Engine}, and the
 * {@link io.oriel.spi.Backend}s that move its bytes. Programs that only use windows need none of it.
 *
 * <p>A <em>process</em> here is a rank of the engine's host. Memory is given by raw address, and the engine has checked
 * every range.
 */
@NullMarked
package io.oriel.spi;

import org.jspecify.annotations.NullMarked;
