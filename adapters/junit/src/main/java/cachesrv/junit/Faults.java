package cachesrv.junit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Makes a server fail. The first fault that matches a request applies. */
public final class Faults {
    /** Each restart brings a new one. */
    private final Supplier<Control> control;

    Faults(Supplier<Control> control) {
        this.control = control;
    }

    /** Requests run that much later, in real time. */
    public Fault delay(Duration by, Filter... where) {
        return add(List.of("DELAY", by.toMillis()), where);
    }

    /** Requests are not run, and get this error, such as "OOM out of memory". */
    public Fault error(String text, Filter... where) {
        return add(List.of("ERROR", text), where);
    }

    /** Requests read their keys as absent. The values stay. */
    public Fault miss(Filter... where) {
        return add(List.of("MISS"), where);
    }

    /** Requests lose their connection, and are not run. */
    public Fault disconnectBefore(Filter... where) {
        return add(List.of("DISCONNECT", "BEFORE"), where);
    }

    /** Requests are run, and lose their connection before the reply. */
    public Fault disconnectAfter(Filter... where) {
        return add(List.of("DISCONNECT", "AFTER"), where);
    }

    /** Removes all faults. */
    public void clear() {
        control.get().call("CACHE.FAULT", "CLEAR");
    }

    /** Makes {@link Filter#rate} pick the same requests in every run. */
    public void seed(long seed) {
        control.get().call("CACHE.FAULT", "SEED", seed);
    }

    private Fault add(List<Object> fault, Filter... where) {
        var words = new ArrayList<Object>(List.of("CACHE.FAULT", "ADD"));
        words.addAll(fault);
        for (Filter filter : where) {
            words.addAll(filter.words);
        }
        Control current = control.get();
        return new Fault(current, (Long) current.call(words.toArray()));
    }
}
