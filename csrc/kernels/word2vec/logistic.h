/* The logistic function and its loss, from arithmetic alone. */

/* 1 / (1 + e^-x) to within 1e-5, with e^-x as a Taylor series of e^(-x/32) squared five times. */
WV_INLINE vec sigmoid(vec x) {
    vec one = vec_set(1.0f), y = vec_clamp(x, -16.0f, 16.0f);
    vec e = vec_fma(y, vec_set(1.0f / (24 * 32 * 32 * 32 * 32)), vec_set(-1.0f / (6 * 32 * 32 * 32)));
    e = vec_fma(y, e, vec_set(1.0f / (2 * 32 * 32)));
    e = vec_fma(y, e, vec_set(-1.0f / 32));
    e = vec_fma(y, e, one);
    WV_UNROLL for (int i = 0; i < 5; i++) e = vec_mul(e, e);
    return vec_div(one, vec_add(one, e));
}

/* log(1 + e^x) = max(x, 0) - log(q), where q = sigmoid(|x|) and -log(q) = 2 atanh((1-q)/(1+q)). */
WV_INLINE vec softplus(vec x, vec sigmoid_x) {
    vec one = vec_set(1.0f), q = vec_max(sigmoid_x, vec_sub(one, sigmoid_x));
    vec z = vec_div(vec_sub(one, q), vec_add(one, q)), z2 = vec_mul(z, z);
    vec series = vec_fma(z2, vec_set(2.0f / 7), vec_set(2.0f / 5));
    series = vec_fma(z2, vec_fma(z2, series, vec_set(2.0f / 3)), vec_set(2.0f));
    return vec_fma(z, series, vec_max(x, vec_zero()));
}
