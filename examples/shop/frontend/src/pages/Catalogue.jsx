import { useState } from "react";
import { api, useApi } from "../api.js";
import { money } from "../money.js";
import { Field, Form, Problem } from "../parts.jsx";

export function Catalogue({ cart }) {
  const [filter, setFilter] = useState({ q: "", category: "", sort: "name" });
  const products = useApi(`/products?${new URLSearchParams(filter)}`);
  const categories = useApi("/categories");
  const change = ({ target }) => setFilter({ ...filter, [target.name]: target.value });
  return (
    <>
      <h1>Catalogue</h1>
      <form role="search" onChange={change} onSubmit={(event) => event.preventDefault()}>
        <Field label="Search" name="q" type="search" />
        <select aria-label="Category" name="category">
          <option value="">All categories</option>
          {categories.data?.map((name) => <option key={name}>{name}</option>)}
        </select>
        <select aria-label="Sort" name="sort">
          <option value="name">By name</option>
          <option value="cheapest">Lowest price first</option>
          <option value="dearest">Highest price first</option>
        </select>
      </form>
      <Problem>{products.error}</Problem>
      {products.data?.length === 0 && <p>No product matches.</p>}
      <div className="products">
        {products.data?.map((product) => <Product key={product.id} product={product} cart={cart} />)}
      </div>
    </>
  );
}

function Product({ product, cart }) {
  async function add() {
    cart.set(await api("POST", `/cart/lines/${product.id}`, { quantity: 1 }));
    return "Added";
  }
  return (
    <article aria-label={product.name}>
      <h2>{product.name}</h2>
      <p>{product.description}</p>
      <p>{money(product.price)}</p>
      {product.stock <= 5 && <p>{product.stock ? `Only ${product.stock} left` : "Sold out"}</p>}
      {cart ? (
        <Form button="Add to cart" onSubmit={add} disabled={!product.stock} />
      ) : (
        <a href="#/sign-in">Sign in to buy</a>
      )}
    </article>
  );
}
