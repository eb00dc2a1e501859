package io.oriel.transport;

/**
 * The provider of a transport between nodes. It is a service of its own so that no two of Oriel's jars have a service file of the same
 * name. A tool that merges jars would keep only one of those.
 */
public interface NetworkProvider extends TransportProvider {}
