package io.oriel.tests.injection;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Wraps a real transport, and makes one of its calls fail. A <em>place</em> is a call site, which consists of a method
 * of the SPI and the methods of Oriel that called it. The injector fails the first place that has not failed before,
 * and then no other.
 */
final class FaultInjector {
    static final String REASON = "injected fault";

    private static final Set<Class<?>> WRAPPED = Set.of(Endpoint.class, RemoteMemory.class, MemoryRegion.class);
    private static final int FRAMES_OF_A_PLACE = 3;

    private final Set<String> failedBefore;
    private final AtomicBoolean armed = new AtomicBoolean();
    private final Queue<BooleanSupplier> heldReads = new ConcurrentLinkedQueue<>();
    private final String only;
    private final Set<Transport.Access> accesses = ConcurrentHashMap.newKeySet();
    private final Set<Object> openRegions = ConcurrentHashMap.newKeySet();
    private volatile String place;
    private volatile boolean holdsReads;
    private volatile boolean idlesProgressThreads;
    private volatile Thread counted;
    private int transfers;
    private final Set<String> called = ConcurrentHashMap.newKeySet();

    /** @param failedBefore the places to leave alone, to which this injector adds its own */
    FaultInjector(Set<String> failedBefore) {
        this(failedBefore, "");
    }

    /** @param only the one method that may fail */
    FaultInjector(Set<String> failedBefore, String only) {
        this.only = only;
        this.failedBefore = failedBefore;
    }

    void arm(boolean on) {
        armed.set(on && place == null);
    }

    /** Returns the place that has failed, or null. */
    String place() {
        return place;
    }

    /** While this is on, reads count as started, but move no data. */
    void holdReads(boolean on) {
        holdsReads = on;
    }

    /** While this is on, only the application's threads get anything from polling the transport. */
    void idleProgressThreads(boolean on) {
        idlesProgressThreads = on;
    }

    /** Runs an action, and returns how many messages, reads, writes and atomics this thread has tried to start in it. */
    int countTransfers(Runnable action) {
        transfers = 0;
        counted = Thread.currentThread();
        action.run();
        counted = null;
        return transfers;
    }

    /** Returns the methods of the SPI that have been called since the set was last cleared. */
    Set<String> called() {
        return called;
    }

    boolean hasHeldReads() {
        return !heldReads.isEmpty();
    }

    <T> T wrap(Class<T> type, Object real) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> call(type, real, method, arguments)));
    }

    private Object call(Class<?> type, Object real, Method method, Object[] arguments) throws Throwable {
        if (method.getDeclaringClass() == Object.class) {
            return method.getName().equals("equals") ? isProxyOf(arguments[0], real) : method.invoke(real, arguments);
        }
        String name = type.getSimpleName() + "." + method.getName();
        if (method.getName().matches("capabilities|worker|allowsRma|descriptor")) {
            // These methods only return what the transport has at hand.
            Object result = method.invoke(real, arguments);
            return result instanceof Worker ? wrap(Worker.class, result) : result;
        }
        called.add(name);
        if (Thread.currentThread().equals(counted) && name.matches("Endpoint.trySend|RemoteMemory.try.*")) {
            transfers++;
        }
        if (idlesProgressThreads
                && name.equals("Worker.progress")
                && Thread.currentThread().getName().equals("oriel-progress")) {
            return 0;
        }
        if (strikes(name)) {
            if (real instanceof Transport transport && method.getName().equals("close")) {
                transport.close();
            }
            throw fault();
        }
        if (arguments != null && arguments[arguments.length - 1] instanceof RemoteMemory.Completion completion) {
            String completed = placeOf("completion of " + name);
            arguments[arguments.length - 1] =
                    (RemoteMemory.Completion) failure -> completion.completed(strikesAt(completed) ? fault() : failure);
        }
        if (holdsReads
                && real instanceof RemoteMemory remoteMemory
                && method.getName().equals("tryRead")) {
            return heldReads.add(() -> remoteMemory.tryRead(
                    (MemoryRegion) arguments[0],
                    (long) arguments[1],
                    (long) arguments[2],
                    (long) arguments[3],
                    (RemoteMemory.Completion) arguments[4]));
        }
        if (!holdsReads && name.equals("Worker.progress")) {
            heldReads.removeIf(BooleanSupplier::getAsBoolean);
        }
        try {
            Object result = method.invoke(real, arguments);
            observe(name, real, arguments, result);
            return WRAPPED.contains(method.getReturnType()) ? wrap(method.getReturnType(), result) : result;
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Returns the kinds of access for which memory has been registered. */
    Set<Transport.Access> accesses() {
        return accesses;
    }

    Set<Object> openRegions() {
        return openRegions;
    }

    private void observe(String method, Object real, Object[] arguments, Object result) {
        switch (method) {
            case "Transport.register" -> accesses.add((Transport.Access) arguments[2]);
            case "Endpoint.unpackKey" -> openRegions.add(result);
            case "RemoteMemory.close" -> openRegions.remove(real);
            default -> {}
        }
    }

    private static boolean isProxyOf(Object other, Object real) {
        return other != null && Proxy.isProxyClass(other.getClass()) && other.hashCode() == real.hashCode();
    }

    private boolean strikes(String method) {
        return armed.get() && strikesAt(placeOf(method));
    }

    private boolean strikesAt(String candidate) {
        if (!candidate.startsWith(only) || failedBefore.contains(candidate) || !armed.compareAndSet(true, false)) {
            return false;
        }
        place = candidate;
        failedBefore.add(candidate);
        return true;
    }

    private static String placeOf(String method) {
        return method
                + StackWalker.getInstance()
                        .walk(frames -> frames.filter(frame -> frame.getClassName()
                                        .matches("io\\.oriel\\.(?!tests|transport\\.FailStopEndpoint).*"))
                                .limit(FRAMES_OF_A_PLACE)
                                .map(frame -> " < " + frame.getFileName() + ":" + frame.getMethodName())
                                .collect(Collectors.joining()));
    }

    private static OrielException fault() {
        return new OrielException(ErrorClass.OTHER, REASON);
    }
}
