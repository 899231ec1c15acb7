package cachesrv.junit;

import java.util.HashMap;
import java.util.List;

/** A fault that was added to a server. It does not outlive a restart. */
public final class Fault {
    private final Control control;
    private final Long id;

    Fault(Control control, Long id) {
        this.control = control;
        this.id = id;
    }

    /** How many requests it has hit. */
    public long fired() {
        for (Object row : (List<?>) control.call("CACHE.FAULT", "LIST")) {
            var fields = new HashMap<Object, Object>();
            for (var items = ((List<?>) row).iterator(); items.hasNext(); ) {
                fields.put(items.next(), items.next());
            }
            if (id.equals(fields.get("id"))) {
                return (Long) fields.get("fired");
            }
        }
        throw new CachesrvException("the fault has been removed");
    }

    public void remove() {
        control.call("CACHE.FAULT", "DEL", id);
    }
}
