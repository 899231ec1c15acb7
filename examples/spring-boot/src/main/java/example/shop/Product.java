package example.shop;

public record Product(long id, int priceInCents) {
    public static String cacheKey(long id) {
        return "product:" + id;
    }
}
