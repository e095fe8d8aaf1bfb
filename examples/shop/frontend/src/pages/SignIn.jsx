import { useState } from "react";
import { api } from "../api.js";
import { Field, Form } from "../parts.jsx";

export function SignIn({ onSignIn }) {
  const [isNew, setIsNew] = useState(false);
  const [title, path] = isNew ? ["Create account", "/accounts"] : ["Sign in", "/session"];
  return (
    <>
      <h1>{title}</h1>
      <Form key={title} button={title} onSubmit={(fields) => api("POST", path, fields).then(onSignIn)}>
        {isNew && <Field label="Name" name="name" />}
        <Field label="Email" name="email" type="email" />
        <Field label="Password" name="password" type="password" />
      </Form>
      <button onClick={() => setIsNew(!isNew)}>{isNew ? "I have an account" : "I am new here"}</button>
    </>
  );
}
