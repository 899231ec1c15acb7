package example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("cachesrv")
class LeaseTest extends ShopTest {
    @Test
    void loadsAColdKeyOnce() throws Exception {
        assertThat(loadsOfColdKey("lease")).isOne();
    }

    @Test
    void loadsOnceAsAHotKeyAges() throws Exception {
        assertThat(loadsAsHotKeyAges("lease")).isOne();
    }
}
