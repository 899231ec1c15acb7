package example.shop;

/** A cached product lookup. The package {@code forms} has one for each way to cache it. */
public interface ProductService {
    Product find(long id);
}
