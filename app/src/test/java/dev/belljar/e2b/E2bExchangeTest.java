package dev.belljar.e2b;

import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.belljar.core.Cancellation;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;

class E2bExchangeTest {
    @Test
    void aKillLeavesAloneARequestThatEndsMeanwhile() {
        var recycled = (Gate)
                Proxy.newProxyInstance(Gate.class.getClassLoader(), new Class<?>[] {Gate.class}, (_, method, _) -> {
                    if (method.getName().equals("cancellation")) {
                        return new Cancellation();
                    }
                    throw new IllegalStateException("The request has ended, and has no " + method.getName());
                });
        var exchange = new E2bExchange(recycled);
        var awake = new Cancellation();
        var _ = awake.onCancel(exchange::end);
        exchange.tieTo("id", awake);

        assertThatNoException().isThrownBy(awake::cancel);
    }
}
