/** PMI-1, the protocol between a rank and the program that started it: the client, and a server for one machine. */
@NullMarked
package io.oriel.runtime.bootstrap;

import org.jspecify.annotations.NullMarked;
