package example.shop;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class ShopController {
    private final Map<String, ProductService> forms;
    private final ProductRepository repository;

    ShopController(Map<String, ProductService> forms, ProductRepository repository) {
        this.forms = forms;
        this.repository = repository;
    }

    @GetMapping("/{form}/products/{id}")
    Product product(@PathVariable String form, @PathVariable long id) {
        ProductService service = forms.get(form);
        if (service == null) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND, "The forms are " + forms.keySet());
        }
        return service.find(id);
    }

    @GetMapping("/loads")
    int loads() {
        return repository.loads();
    }
}
