package io.oriel.check.recording;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Numbers the texts that the logs of this process refer to. Most name a site, as in "put at Halo.step(Halo.java:12)". */
public final class SiteNames {
    private static final Map<String, Integer> IDS = new HashMap<>();
    private static final List<String> TEXTS = new ArrayList<>();

    private SiteNames() {}

    public static synchronized int idOf(String text) {
        return IDS.computeIfAbsent(text, _ -> {
            TEXTS.add(text);
            return TEXTS.size() - 1;
        });
    }

    static synchronized String text(int id) {
        return TEXTS.get(id);
    }

    public static String site(String action, String className, String method, @Nullable String file, int line) {
        return action + " at " + new StackTraceElement(className, method, file, line);
    }

    /** Tells whether a class belongs to the program, and not to Oriel or the JDK. */
    public static boolean isApplication(String className) {
        return className.startsWith("io.oriel.")
                ? className.startsWith("io.oriel.tests.")
                : !(className.startsWith("mpi.")
                        || className.startsWith("java.")
                        || className.startsWith("jdk.")
                        || className.startsWith("sun."));
    }

    /** Returns the site of the application's call that the current thread is in. */
    static String currentCall() {
        return StackWalker.getInstance().walk(frames -> {
            String call = "a call";
            for (Iterator<StackWalker.StackFrame> outwards = frames.iterator(); outwards.hasNext(); ) {
                StackWalker.StackFrame frame = outwards.next();
                String type = frame.getClassName();
                if (isApplication(type)) {
                    return site(call, type, frame.getMethodName(), frame.getFileName(), frame.getLineNumber());
                } else if (type.startsWith("io.oriel.") || type.startsWith("mpi.")) {
                    call = frame.getMethodName().equals("<init>") ? "new " + type : frame.getMethodName();
                }
            }
            return call + " at an unknown place";
        });
    }
}
