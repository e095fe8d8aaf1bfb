import { api, useApi } from "../api.js";
import { money, toCents } from "../money.js";
import { Field, Form, Problem, Table } from "../parts.jsx";

const PriceAndStock = ({ product }) => (
  <>
    <Field label="Price" name="price" type="number" step="0.01" defaultValue={product && product.price / 100} />
    <Field label="Stock" name="stock" type="number" defaultValue={product?.stock} />
  </>
);

export function Admin() {
  const orders = useApi("/admin/orders");
  const products = useApi("/products");
  if (!orders.data || !products.data) return <Problem>{orders.error ?? products.error}</Problem>;

  const save = (method, path) => async (fields) => {
    await api(method, path, { ...fields, price: toCents(fields.price), stock: Number(fields.stock) });
    products.reload();
    return "Saved";
  };
  const productCells = (product) => [
    product.name,
    <Form button="Save" onSubmit={save("PUT", `/admin/products/${product.id}`)}>
      <PriceAndStock product={product} />
    </Form>,
  ];
  const ship = (order) => api("POST", `/admin/orders/${order.id}/ship`).then(orders.reload);
  const orderCells = (order) => [
    `Order ${order.id}`,
    order.email,
    money(order.total),
    order.status,
    order.status === "placed" && <Form button="Ship" onSubmit={() => ship(order)} />,
  ];
  return (
    <>
      <h1>Admin</h1>
      <h2>Orders</h2>
      <Table name="Orders" rows={orders.data} cells={orderCells} />
      <h2>Products</h2>
      <Table name="Products" rows={products.data} cells={productCells} />
      <section aria-label="New product">
        <h2>New product</h2>
        <Form button="Add product" onSubmit={save("POST", "/admin/products")}>
          <Field label="Name" name="name" />
          <Field label="Category" name="category" />
          <Field label="Description" name="description" />
          <PriceAndStock />
        </Form>
      </section>
    </>
  );
}
