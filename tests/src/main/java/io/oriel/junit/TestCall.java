package io.oriel.junit;

import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Names a test, so that a rank can run it. The rank uses reflection, because JUnit's engine is slow to start.
 *
 * @param classes the classes that the test's class is {@code @Nested} in, followed by that class
 * @param parameterTypes the method's parameter types, separated by commas
 */
record TestCall(List<String> classes, String method, String parameterTypes) {
    static final Set<Class<?>> PARAMETER_TYPES = Set.of(Communicator.class, Job.class);

    static TestCall of(List<Object> instances, Method method) {
        return new TestCall(
                instances.stream().map(test -> test.getClass().getName()).toList(),
                method.getName(),
                Arrays.stream(method.getParameterTypes()).map(Class::getName).collect(Collectors.joining(",")));
    }

    /** Runs the test. A failure is reported before the {@code @AfterEach} methods, which may wait for other ranks. */
    void run(@Nullable Job job, Consumer<Throwable> onFailure) {
        var instances = new ArrayList<Object>();
        try {
            for (String name : classes) {
                Class<?> type = Class.forName(name);
                instances.add(
                        instances.isEmpty()
                                ? ReflectionSupport.newInstance(type)
                                : ReflectionSupport.newInstance(type, instances.getLast()));
            }
            for (Object instance : instances) {
                for (Method before : annotated(instance, BeforeEach.class, HierarchyTraversalMode.TOP_DOWN)) {
                    invoke(before, instance, job);
                }
            }
            Object test = instances.getLast();
            invoke(
                    ReflectionSupport.findMethod(test.getClass(), method, parameterTypes)
                            .orElseThrow(),
                    test,
                    job);
        } catch (Throwable failure) {
            onFailure.accept(failure);
        }
        for (Object instance : instances.reversed()) {
            for (Method after : annotated(instance, AfterEach.class, HierarchyTraversalMode.BOTTOM_UP)) {
                try {
                    invoke(after, instance, job);
                } catch (Throwable failure) {
                    onFailure.accept(failure);
                }
            }
        }
    }

    private static List<Method> annotated(
            Object instance, Class<? extends Annotation> annotation, HierarchyTraversalMode order) {
        return AnnotationSupport.findAnnotatedMethods(instance.getClass(), annotation, order);
    }

    private static void invoke(Method method, Object instance, @Nullable Job job) {
        var arguments = new ArrayList<Object>();
        for (Class<?> type : method.getParameterTypes()) {
            if (!PARAMETER_TYPES.contains(type)) {
                throw new ParameterResolutionException(method.getName() + " takes a " + type.getName()
                        + ", but a rank can supply only a Communicator and a Job");
            }
            if (job == null) {
                throw new ParameterResolutionException(method.getName() + " takes a " + type.getName()
                        + ", but a standalone test has no job until it joins one");
            }
            arguments.add(type == Job.class ? job : job.world());
        }
        ReflectionSupport.invokeMethod(method, instance, arguments.toArray());
    }
}
