package io.oriel.growth;

import io.oriel.growth.SimulatedNetwork.Traffic;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Runs the real protocols on simulated ranks in this JVM, and prints a table for each number of ranks that it is given. */
public final class Simulation {
    private static final long CLEANER_NANOS = 10_000_000;

    /** The bytes that all ranks hold on the Java heap, in native buffers, and on the shared heap. */
    private record State(long heap, long buffers, long sharedHeap) {}

    private final int size;
    private final Consumer<String> table;
    private final SimulatedNetwork network;
    private final SimulatedRank[] ranks;
    private final SimulatedProgram[] programs;
    private State state;

    private Simulation(int size, Consumer<String> table) {
        this.size = size;
        this.table = table;
        network = new SimulatedNetwork(size);
        ranks = new SimulatedRank[size];
        programs = new SimulatedProgram[size];
        state = weigh(0);
    }

    public static void main(String[] sizes) throws InterruptedException {
        // This first run loads the classes, whose static state would otherwise be counted as the ranks'.
        new Simulation(5, _ -> {}).run();
        System.out.println("| Ranks | Step | Rounds | Messages | Bytes | Busiest | Peers | Connections | Heap | Buffers"
                + " | Shared |");
        for (String size : sizes) {
            // The scheduler still refers to the last thread that it ran, and so to the last simulation.
            Thread.ofVirtual().start(() -> {}).join();
            new Simulation(Integer.parseInt(size), System.out::println).run();
        }
    }

    private void run() throws InterruptedException {

        Arrays.setAll(ranks, rank -> new SimulatedRank(network, rank, size));
        Arrays.setAll(programs, rank -> new SimulatedProgram(ranks[rank].world()));
        report("ENGINE", new Traffic(0, 0, 0, 0, 0, 0));
        for (Step step : Step.values()) {
            Traffic traffic = network.run(rank -> programs[rank].run(step), rank -> ranks[rank].poll());
            Arrays.stream(programs).forEach(program -> program.checkAfter(step));
            report(step.name(), traffic);
        }
        network.run(rank -> programs[rank].finish(), rank -> ranks[rank].poll());
    }

    /** Prints one step. The messages and the added state are averages for one rank. */
    private void report(String step, Traffic traffic) {
        State before = state;
        state = weigh(
                Arrays.stream(ranks).mapToLong(SimulatedRank::sharedHeapBytes).sum());
        table.accept(String.format(
                Locale.ROOT,
                "| %d | %s | %d | %.1f | %d | %d | %d | %d | %d | %d | %d |",
                size,
                step,
                traffic.rounds(),
                (double) traffic.messages() / size,
                traffic.bytes(),
                traffic.busiest(),
                traffic.peers(),
                traffic.connections(),
                (state.heap() - before.heap()) / size,
                (state.buffers() - before.buffers()) / size,
                (state.sharedHeap() - before.sharedHeap()) / size));
    }

    private static State weigh(long sharedHeap) {
        System.gc();
        // The current usage would include the allocation buffer of any thread that has run since the collection.
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
        // Native memory is freed some time after the garbage collection that found it unreachable.
        long buffers = -1;
        for (long now = buffers(); now != buffers; now = buffers()) {
            buffers = now;
            LockSupport.parkNanos(CLEANER_NANOS);
        }
        return new State(heap, buffers, sharedHeap);
    }

    private static long buffers() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
