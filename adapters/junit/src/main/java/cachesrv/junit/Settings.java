package cachesrv.junit;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A server's settings. One such as {@code cache-rule} may have several values. */
record Settings(Map<String, List<String>> values) {
    static final Settings DEFAULTS =
            new Settings(Map.of())
                    .with("port 0", "bind " + Control.HOST, "threads 2", "loglevel warning");

    /** Each line is a name and a value. They replace the earlier values of their names. */
    Settings with(String... lines) {
        var added = new LinkedHashMap<String, List<String>>();
        for (String line : lines) {
            String[] parts = line.strip().split("\\s*=\\s*|\\s+", 2);
            String value = parts.length == 2 ? parts[1] : "";
            added.computeIfAbsent(parts[0], name -> new ArrayList<>()).add(value);
        }
        var merged = new LinkedHashMap<>(values);
        merged.putAll(added);
        return new Settings(merged);
    }

    Optional<String> password() {
        List<String> given = values.getOrDefault("requirepass", List.of());
        return given.stream().reduce((earlier, later) -> later).filter(it -> !it.isEmpty());
    }

    List<String> flags() {
        var flags = new ArrayList<String>();
        values.forEach((name, all) -> all.forEach(value -> flags.add("--" + name + "=" + value)));
        return flags;
    }
}
