package io.oriel.junit;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;

/**
 * One run of a test, as JUnit sees it. The calls that JUnit would make in its own JVM are made in the ranks instead.
 */
record RankInvocation(String name, JobKey configuration, Duration timeout, boolean threads)
        implements TestTemplateInvocationContext, InvocationInterceptor, ParameterResolver {
    /**
     * Returns a copy of this run for each transport. It returns the run itself if no transport is given, or if its
     * setup chooses one.
     */
    Stream<RankInvocation> onEach(List<String> transports) {
        if (transports.isEmpty() || configuration.namesTransport()) {
            return Stream.of(this);
        }
        return transports.stream()
                .map(each -> new RankInvocation(name + ", " + each, configuration.on(each), timeout, threads));
    }

    @Override
    public String getDisplayName(int index) {
        return name;
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
        return List.of(this);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return TestCall.PARAMETER_TYPES.contains(parameter.getParameter().getType());
    }

    /** Returns a placeholder, because JUnit resolves arguments even for a call that is then skipped. */
    @Override
    public @Nullable Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return null;
    }

    @Override
    public void interceptBeforeEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context) {
        invocation.skip();
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context) {
        invocation.skip();
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        invocation.skip();
        TestCall call = TestCall.of(context.getRequiredTestInstances().getAllInstances(), method.getExecutable());
        if (threads) {
            new ThreadJob(this).run(call);
            return;
        }
        JobPool pool = context.getRoot()
                .getStore(ExtensionContext.Namespace.create(JobPool.class))
                .getOrComputeIfAbsent(JobPool.class, _ -> new JobPool(), JobPool.class);
        TestJob job = pool.take(configuration);
        try {
            job.run(call, this);
        } finally {
            pool.giveBack(job);
        }
    }
}
