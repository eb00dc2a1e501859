package io.oriel.runtime.launch;

import java.util.ArrayList;
import java.util.List;

/** The options that tell a rank's JIT what to compile when, and what to inline. Oriel works without them, more slowly. */
final class CompilerHints {
    /** Otherwise methods skip profiling while the compiler is busy, and are then never inlined into the hot paths. */
    private static final String ALWAYS_PROFILE = "-XX:Tier3DelayOn=100000";

    /** What is busy only while a rank starts, and so is not worth compiling then. */
    private static final List<String> COMPILED_LATE =
            List.of("jdk.internal.classfile.*", "java.util.zip.*", "java.lang.invoke.MethodType*");

    /**
     * The JDK takes ten calls from a segment to its memory. Cut off at the usual depth, or left a call because a profile
     * from other work makes it look rare, an access costs as much as the rest of an operation.
     */
    private static final List<String> INLINE_ACCESSES =
            List.of("-XX:MaxInlineLevel=30", "-XX:CompileCommand=inline,io.oriel.memory.UnsafeMemory::*");

    /**
     * Where the general paths begin, and the stages of a message. Inlined into each caller, they keep the one optimising
     * compiler of a small machine busy for seconds, and make the fast paths beside them too big to inline.
     */
    private static final List<String> COMPILED_APART = List.of(
            "transfer.Copies::copy",
            "transfer.Accumulates::combine",
            "transfer.Routes::perform",
            "transfer.Accumulates::tryRun",
            "transfer.Orders::*",
            "transfer.Router::perform",
            "transfer.ChannelRoute::*",
            "transfer.FabricRoute::update",
            "transfer.Transfer::target",
            "accumulate.Combiner::combine",
            "operand.Stager::pack",
            "operand.Stager::unpack",
            "datatype.layout.Wire::write",
            "datatype.layout.WireCursor::over",
            "channel.Directs::start",
            "channel.Directs::startAtomic",
            "channel.Directs::startSingle",
            "channel.Directs::await",
            "channel.Directs::awaitAtomics",
            "channel.Channel::transfer",
            "channel.Channel::putRun",
            "channel.Channel::add",
            "channel.Channel::fetch",
            "channel.Channel::tell",
            "channel.Channel::ask",
            "channel.Channel::updateWord",
            "channel.Channel::push",
            "channel.Channel::await",
            "channel.Channel::trySend",
            "channel.Channel::complete",
            "channel.Channel::receive",
            "channel.Batch::header",
            "channel.Server::receive",
            "channel.Server::serve",
            "channel.Server::transfer",
            "channel.Server::putRun",
            "channel.Server::fixed",
            "channel.Server::update",
            "epoch.Epochs::admitFirst",
            "progress.Waiting::step",
            "progress.Waiting::look",
            "progress.Progress::drive",
            "progress.Progress::dispatch",
            "sm.Inbox::trySend",
            "sm.Inbox::receive",
            "sm.NodeLink::wake",
            "sm.NodeBackend::sleep",
            "memory.CLibrary::callLong",
            "rdma.Native::call",
            "rdma.ofi.Outbox::send",
            "rdma.ofi.Outbox::atomic",
            "rdma.ofi.Outbox::transfer",
            "rdma.ofi.Outbox::ended",
            "rdma.ofi.Outbox::report",
            "rdma.ofi.Calls::*",
            "rdma.ofi.Inbox::deliver",
            "rdma.ofi.Inbox::searchLanes",
            "rdma.ofi.OfiBackend::collectReports",
            "rdma.ofi.OfiBackend::replenish",
            "rdma.ofi.OfiBackend::progress",
            "rdma.ucx.UcxLink::trySend",
            "rdma.ucx.UcxRegion::tryAtomic",
            "rdma.ucx.UcxRegion::tryCopy",
            "rdma.ucx.Flights::launch",
            "rdma.ucx.UcxBackend::progress",
            "error.OrielException::*",
            "Window::failed");

    // At a few thousand messages a second, the JVM's usual thresholds would leave Oriel slow for seconds.
    // What is compiled apart goes first, so that the small methods that it inlines need no compilation of their own.
    private static final double OWN_THRESHOLDS = 0.2;
    private static final double APART_THRESHOLDS = 0.1;
    private static final double VECTOR_THRESHOLDS = 0.04;
    private static final double START_UP_THRESHOLDS = 15;

    /**
     * Optimised before the JDK's part of it has a profile, a native call is not inlined whole, and allocates for good. So
     * these keep the usual thresholds; nor may the JDK's own be raised.
     */
    private static final List<String> NATIVE_CALLS = List.of("memory.CLibrary::*", "rdma.Native::*");

    private CompilerHints() {}

    static List<String> options() {
        var options = new ArrayList<>(List.of("-XX:CompileCommand=quiet", ALWAYS_PROFILE));
        for (String classes : COMPILED_LATE) {
            options.add(scaled(classes + "::*", START_UP_THRESHOLDS));
        }
        options.addAll(INLINE_ACCESSES);
        options.add(scaled("io.oriel.*::*", OWN_THRESHOLDS));
        options.add(scaled("io.oriel.ops.kernel.VectorKernel*::*", VECTOR_THRESHOLDS));
        for (String method : COMPILED_APART) {
            options.add("-XX:CompileCommand=dontinline,io.oriel." + method);
            options.add(scaled("io.oriel." + method, APART_THRESHOLDS));
        }
        for (String methods : NATIVE_CALLS) {
            options.add(scaled("io.oriel." + methods, 1));
        }
        return options;
    }

    private static String scaled(String methods, double scale) {
        return "-XX:CompileCommand=CompileThresholdScaling," + methods + "," + scale;
    }
}
