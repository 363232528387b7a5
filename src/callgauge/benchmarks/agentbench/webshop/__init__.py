"""WebShop (Yao et al.; MIT): finding and buying a product that fits an instruction."""
