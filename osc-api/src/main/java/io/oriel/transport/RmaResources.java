package io.oriel.transport;

/**
 * What one worker needs to read and write with the application's buffers.
 *
 * @param local the registrations of the local buffers of its reads and writes
 * @param exposed the registrations of the buffers that peers read, such as those of long messages
 */
public record RmaResources(
        Capabilities capabilities, RegistrationCache local, RegistrationCache exposed, BouncePool bouncePool) {
    static RmaResources of(Transport transport, Worker worker) {
        Capabilities capabilities = transport.capabilities();
        RegistrationCache.Registrar local =
                capabilities.registersLocalMemory() ? worker::registerLocal : (_, _, _) -> MemoryRegion.NONE;
        return new RmaResources(
                capabilities,
                new RegistrationCache(local, true),
                new RegistrationCache(transport::register, capabilities.offloadsRma()),
                new BouncePool(local));
    }

    void tick() {
        local.tick();
        exposed.tick();
        bouncePool.tick();
    }
}
