import { useSyncExternalStore } from "react";
import { api, useApi } from "./api.js";
import { Admin } from "./pages/Admin.jsx";
import { Cart } from "./pages/Cart.jsx";
import { Catalogue } from "./pages/Catalogue.jsx";
import { Order, Orders } from "./pages/Orders.jsx";
import { SignIn } from "./pages/SignIn.jsx";

function onNavigation(notify) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function App() {
  const [, page, id] = useSyncExternalStore(onNavigation, () => location.hash).split("/");
  const session = useApi("/session");
  const account = session.data;
  const cart = useApi(account && "/cart");
  if (account === undefined && !session.error) return null;

  function content() {
    if (!page) return <Catalogue cart={account && cart} />;
    if (!account) return <SignIn onSignIn={session.set} />;
    if (page === "cart") return <Cart cart={cart} />;
    if (page === "orders") return id ? <Order id={id} /> : <Orders />;
    if (page === "admin") return <Admin />;
    return page === "sign-in" ? <Catalogue cart={cart} /> : <h1>Page not found</h1>;
  }

  const count = cart.data?.lines.reduce((sum, line) => sum + line.quantity, 0) ?? 0;
  return (
    <>
      <nav>
        <a href="#/">Shop</a>
        {account ? (
          <>
            <a href="#/cart">Cart ({count})</a>
            <a href="#/orders">Orders</a>
            {account.is_admin && <a href="#/admin">Admin</a>}
            <span>Signed in as {account.name}</span>
            <button onClick={() => api("DELETE", "/session").then(session.set)}>Sign out</button>
          </>
        ) : (
          <a href="#/sign-in">Sign in</a>
        )}
      </nav>
      <main>{content()}</main>
    </>
  );
}
