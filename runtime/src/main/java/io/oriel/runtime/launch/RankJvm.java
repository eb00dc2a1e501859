package io.oriel.runtime.launch;

import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The command that starts a rank: this JDK's {@code java}, Oriel's flags and jars, and the user's arguments. */
public final class RankJvm {
    /** The variables from which a JVM takes further options. */
    public static final List<String> OPTION_VARIABLES =
            List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    /** They come before the user's options, which therefore win. */
    private static final List<String> FLAGS =
            List.of("--enable-native-access=ALL-UNNAMED", "--add-modules=jdk.incubator.vector");

    /** A rank usually has one core, on which a collector's own threads would compete with the other ranks. */
    private static final String COLLECTOR = "-XX:+UseSerialGC";

    /** The JVM's counter file slows start-up, and is left behind when a rank is killed. */
    private static final String NO_COUNTER_FILE = "-XX:-UsePerfData";

    /** Otherwise methods skip profiling while the compiler is busy, and are then never inlined into the hot paths. */
    private static final String ALWAYS_PROFILE = "-XX:Tier3DelayOn=100000";

    /** At the usual 200 calls, compiling what runs only while a rank starts takes a quarter of that start. */
    private static final List<String> COMPILE_LATER = List.of(
            "-XX:Tier3InvocationThreshold=1000",
            "-XX:Tier3MinInvocationThreshold=500",
            "-XX:Tier3CompileThreshold=10000");

    /**
     * The JDK takes ten calls from a segment to its memory. Cut off at the usual depth, or left a call because a profile
     * from other work makes it look rare, an access costs as much as the rest of an operation.
     */
    private static final List<String> INLINE_ACCESSES =
            List.of("-XX:MaxInlineLevel=30", "-XX:CompileCommand=inline,io.oriel.memory.Raw::*");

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
            "channel.Channel::transfer",
            "channel.Channel::putRun",
            "channel.Channel::add",
            "channel.Channel::fetch",
            "channel.Channel::tell",
            "channel.Channel::ask",
            "channel.Channel::trySend",
            "channel.Channel::complete",
            "channel.Channel::receive",
            "channel.Batch::header",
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
            "rdma.ofi.OfiBackend::progress",
            "rdma.ucx.UcxLink::trySend",
            "rdma.ucx.UcxBackend::progress",
            "error.OrielException::*",
            "Window::failed");

    // At a few thousand messages a second, the JVM's usual thresholds would leave Oriel slow for seconds. What is
    // compiled
    // apart goes first, so that the small methods that it inlines need no compilation of their own.
    private static final double OWN_THRESHOLDS = 0.2;
    private static final double APART_THRESHOLDS = 0.1;
    private static final double VECTOR_THRESHOLDS = 0.04;

    private static final List<String> COLLECTOR_FLAGS =
            List.of("UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseEpsilonGC");

    /** Options by which a program sees to class-data sharing itself. */
    private static final List<String> SHARING_OPTIONS =
            List.of("-Xshare", "-XX:SharedArchiveFile", "-XX:ArchiveClassesAtExit", "-XX:AOT");

    private RankJvm() {}

    /** Returns the command for a program that has Oriel on its own class path. */
    public static List<String> command(JavaArguments user, Map<String, String> environment) {
        return command(user, List.of(), null, environment);
    }

    /**
     * Returns the whole command.
     *
     * @param jars Oriel's jars, which go on the class path if the program uses only that, else on the module path
     * @param archive a class-data archive that was made with just these jars on the class path, so they come first
     * @param environment the variables that the JVM will see
     */
    public static List<String> command(
            JavaArguments user, List<String> jars, @Nullable String archive, Map<String, String> environment) {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FLAGS);
        command.addAll(tuning(user, archive, environment));
        command.addAll(user.options());
        String oriel = String.join(":", jars);
        if (user.usesClassPathOnly()) {
            command.addAll(List.of("-cp", jars.isEmpty() ? user.classPath() : oriel + ":" + user.classPath()));
        } else {
            String modules = moduleNames(jars);
            command.addAll(List.of("-cp", user.classPath()));
            command.addAll(List.of("-p", user.modulePath() == null ? oriel : user.modulePath() + ":" + oriel));
            command.addAll(List.of("--add-modules=" + modules, "--enable-native-access=" + modules));
        }
        command.addAll(user.program());
        return command;
    }

    /** Leaves out what the user has decided: two collectors are an error, and a variable's options come too early. */
    private static List<String> tuning(JavaArguments user, @Nullable String archive, Map<String, String> environment) {
        var options = new ArrayList<>(user.options());
        for (String variable : OPTION_VARIABLES) {
            options.addAll(ArgumentFile.split(environment.getOrDefault(variable, "")));
        }
        var tuning = new ArrayList<>(List.of(COLLECTOR, NO_COUNTER_FILE, ALWAYS_PROFILE));
        tuning.addAll(COMPILE_LATER);
        tuning.add("-XX:CompileCommand=quiet");
        tuning.addAll(INLINE_ACCESSES);
        tuning.add(earlier("*::*", OWN_THRESHOLDS));
        tuning.add(earlier("ops.kernel.Vectors*::*", VECTOR_THRESHOLDS));
        for (String method : COMPILED_APART) {
            tuning.add("-XX:CompileCommand=dontinline,io.oriel." + method);
            tuning.add(earlier(method, APART_THRESHOLDS));
        }
        boolean shares = archive != null;
        for (String option : options) {
            for (String own : SHARING_OPTIONS) {
                shares &= !option.startsWith(own);
            }
            if (option.startsWith("@") || option.startsWith("-XX:Flags=") || option.startsWith("-XX:VMOptionsFile=")) {
                return List.of();
            }
            String flag = option.startsWith("-XX:+") || option.startsWith("-XX:-") ? option.substring(5) : "";
            if (COLLECTOR_FLAGS.contains(flag) || flag.equals("AggressiveHeap")) {
                tuning.remove(COLLECTOR);
            } else if (flag.equals("UsePerfData")) {
                tuning.remove(NO_COUNTER_FILE);
            }
        }
        if (shares) {
            // The JVM does without an archive that does not suit its options, and would say so on the standard output.
            tuning.addAll(List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:cds*=off,aot*=off"));
        }
        return tuning;
    }

    private static String earlier(String methods, double scale) {
        return "-XX:CompileCommand=CompileThresholdScaling,io.oriel." + methods + "," + scale;
    }

    private static String moduleNames(List<String> jars) {
        var names = new TreeSet<String>();
        for (String jar : jars) {
            for (ModuleReference module : ModuleFinder.of(Path.of(jar)).findAll()) {
                names.add(module.descriptor().name());
            }
        }
        return String.join(",", names);
    }
}
