//! Dense products and factorisations whose bits do not depend on the thread count.
